# Synthetic shale wells as a company holds them: well headers, a row for each frac stage, and
# monthly volumes. `ranking-ops example --name field` writes them. To try a refresh, copy
# field_monthly_later.csv over field_monthly.csv.
#
# The true drivers are LateralLength, Porosity, proppant per foot, WellSpacing and Brittleness.
source: field_headers.csv
id: Well
join:
  - source: field_completions.csv
    key: {API: API No}
    aggregate: {Stage: count, Proppant: sum, Fluid: sum}
history: {source: field_monthly.csv, key: API, date: Month, sum: [Oil, Gas], months: [6, 12]}
derive:
  ProppantPerFoot: Proppant / LateralLength
  FluidPerFoot: Fluid / LateralLength
exclude: [Proppant, Fluid]
response: Oil_12m
units: {Oil_12m: bbl, Gas_12m: Mcf, LateralLength: ft, ProppantPerFoot: lb/ft, WellSpacing: ft}
controllable: [LateralLength, ProppantPerFoot, WellSpacing]

# To rank gas too, and set each lever's effects side by side:
# response: [Oil_12m, Gas_12m]
# While `ranking-ops ui` is up, this starts a run when any of the three files changes:
# schedule: on_change

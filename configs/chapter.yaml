# The table of the feature ranking chapter in Pyrcz, "Applied Machine Learning in Python" (2024).
# Data: Pyrcz, M. J. (2021), GeoDataSets, doi:10.5281/zenodo.5564874 (MIT). Fetched when run.
source: https://raw.githubusercontent.com/GeostatsGuy/GeoDataSets/master/unconv_MV_v4.csv
response: Prod

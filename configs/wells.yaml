source: wells.csv
response: Oil12

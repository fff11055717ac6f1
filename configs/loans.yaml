source: loans.csv
response: Defaulted
split: {column: Sample, reference: train}

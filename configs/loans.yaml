# Synthetic loans and whether they defaulted. `ranking-ops example --name loans` writes both files.
#
# The true drivers are LatePayments, Utilization, Income and Housing. CreditLimit only follows
# Income. Inquiries follows LatePayments, and drifts between the samples. Age is noise.
source: loans.csv
response: Defaulted
split: {column: Sample, reference: train}

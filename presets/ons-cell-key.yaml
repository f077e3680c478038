# A model of the UK ONS cell key method: noise tied to the rows, then below 10 suppressed, rounded to 5.
# Source: github.com/ONSdigital/cell-key-perturbation
# Leaves out: review by a person, and the real perturbation table, for which uniform noise of up
# to 2 stands in. The budget is ours.
version: 1
query_types: [count, histogram]
budget: 100
min_group_size: 10
threshold_after_noise: true
secondary_suppression: false
noise: {distribution: uniform, scale: 2, seeding: rows}
rounding: 5

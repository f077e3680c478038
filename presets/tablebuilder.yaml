# A model of TableBuilder: 4 or less gives 0; other counts get -2 to 2, tied to their rows.
# Source: github.com/computationalprivacy/querysnout
# Leaves out: any review by a person, and the real parameters, which are not published.
version: 1
query_types: [count]
budget: 100
min_group_size: 5
small_groups: zero
noise: {distribution: uniform, scale: 2, seeding: rows}

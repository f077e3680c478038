# A model of i2b2's obfuscation: 3 or less gives 0, Gaussian noise of 1.323, lockout after 7 repeats.
# Source: i2b2, crc.properties
# Leaves out: an administrator's review, and the expiry of a lockout. A repeat here is the same
# set of rows. The budget is ours.
version: 1
query_types: [count]
budget: 100
min_group_size: 4
small_groups: zero
noise: {distribution: gaussian, scale: 1.323, seeding: fresh}
repeat_lockout: 7

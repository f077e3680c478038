# The table of redteam-membership, for SmartNoise. Each row is one person; every other option is
# the default.
clinic:
  patients:
    register:
      row_privacy: true
      patient: {type: int}
      region: {type: string}
      age_band: {type: string}
      sex: {type: string}
      referral: {type: string}

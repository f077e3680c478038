# examples/payroll.csv, for SmartNoise. Each row is one person; every other option is the default.
company:
  staff:
    payroll:
      row_privacy: true
      employee: {type: string}
      site: {type: string}
      department: {type: string}
      grade: {type: int}
      hired: {type: int}
      salary: {type: int, lower: 0, upper: 200000}

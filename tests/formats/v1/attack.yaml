# Found by `spillcheck search`. Play it again with --attacker and this file's path.
version: 1
explanation:
  - "q1 - q2 - q3, scaled and shifted, estimates the secret."
kind: "scalar"
column: "pay"
aim: {"table":"b27fd718cf3d834a","person":21}
queries:
  - {"query_type":"sum","column":"pay"}
  - {"query_type":"sum","column":"pay","filter":{"site":{"ne":"$target"}}}
  - {"query_type":"sum","column":"pay","filter":{"site":"$target","id":{"ne":"$target"}}}
repeat: 1
probes:
  - {"reads":[[1,1.0],[2,-1.0],[3,-1.0]],"rule":{"estimate":{"slope":1.0,"offset":0.0,"trust":1000000.0}}}

apiVersion: example.com/v1
kind: Gizmo
metadata: {name: a, labels: &common {team: blue, tier: base}}
spec:
  plain: [yes, Off, y, 0440, 0o17, 0x1F, 089, 1_000, 1e3, 1.50, ~, =, 2020-01-02, 9007199254740993]
  quoted: ["y", "0o17", "1e3", "089", "1_000", "<<", "=", "", "12:30", " a\n", "a\n\n"]
  merged: {tier: top, <<: *common, team: red}
  last: |
    no line break at the end
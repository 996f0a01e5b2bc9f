format: 1
op: "scale"

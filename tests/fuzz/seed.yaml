cap:
  checkpointing:
    enabled: true
    final: false
    path: &path out
    alarms:
      - {frequency: PT6H, refTime: '2019-07-01T00:00:00'}
      - {times: [2019-07-02T00:00:00]}
      - {offsets: [P1M, PT90S]}
esmf: {defaultCalKind: ESMF_CALKIND_NOLEAP}
mapl:
  model_petcount: 4
  servers:
    pfio: {num_nodes: 1}
start_from: *path
every: [10 steps, 1h30m wall]

format: 1
name: port
description: Write a kernel from the reference, and repair it until it passes every gate.
start: prepare

states:
  prepare:
    action: reference
    next:
      - {to: write, why: the reference is ready}

  write:
    role: worker
    cap: {visits: 8, to: finalize, stop: attempts, why: the worker has had all its turns}
    next: &after_a_turn
      - {when: turn.outcome == 'over_budget', to: finalize, stop: budget, why: the budget is spent}
      - {when: turn.outcome == 'exhausted', to: finalize, stop: exhausted, why: the backend has no more to offer}
      - {to: measure, why: the turn is over}

  measure:
    action: measure
    next:
      - when: handoff.status == 'blocked' or handoff.status == 'needs_decision'
        to: ask
        why: the agent needs a person
      - {when: best.status == 'PASS', to: finalize, stop: passed, why: the kernel passes every gate}
      - {when: best.exists, to: too_slow, why: the best kernel is correct but slow}
      - {when: count.idle_rounds >= 3, to: finalize, stop: no_progress, why: three turns in a row brought nothing new}
      - {when: attempt.repeats >= 4, to: finalize, stop: repeating, why: the same failures keep coming back}
      - {when: count.failed_rounds >= 3 and visits.research == 0, to: research, why: three attempts in a row failed}
      - {when: gate.determinism == 'fail', to: analyse, why: results differ from run to run}
      - {when: gate.precision == 'fail', to: probe, why: the values are wrong}
      - {to: write, why: a gate refused the kernel}

  probe:
    role: precision_probe
    cap: {visits: 4, to: write}
    next: *after_a_turn

  analyse:
    role: determinism_analyst
    cap: {visits: 3, to: write}
    next: *after_a_turn

  research:
    role: researcher
    cap: {visits: 1, to: write}
    next: *after_a_turn

  too_slow:
    action: route
    next:
      - {when: best.at_ceiling, to: finalize, stop: ceiling, why: the hardware allows no more}
      - {when: handoff.status != 'plateau' and count.stale_rounds < 2, to: speed_up, why: it misses min_ratio}
      - when: op.class == 'fused' or op.class == 'flash_attention'
        to: fuse
        why: a fused operator has reached a plateau
      - {to: finalize, stop: plateau, why: gains have stopped}

  speed_up:
    role: optimizer
    from: best
    cap: {visits: 4, to: finalize, stop: rounds, why: the optimizer has had all its rounds}
    next: *after_a_turn

  fuse:
    role: fusion_optimizer
    from: best
    cap: {visits: 1, to: finalize, stop: plateau, why: gains have stopped}
    next: *after_a_turn

  ask:
    ask: Should the agent go on?
    cap: {visits: 8, to: finalize, stop: questions, why: the agent has asked too often}
    choices:
      continue: {to: write, why: a person said to go on}
      stop: {to: finalize, stop: person, why: a person said to stop}

  finalize:
    action: finalize
    next:
      - {when: best.delivered, to: archive, why: the best kernel is delivered}
      - {to: refused, why: no kernel passes the gates}

  archive:
    action: archive
    next:
      - to: accepted

  accepted: {end: accepted}
  refused: {end: refused}

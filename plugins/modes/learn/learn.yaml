format: 1
name: learn
description: Read a source, and mend the lessons that the scan refuses.
start: read

states:
  read:
    role: reader
    cap: {visits: 3, to: finalize, stop: attempts, why: the reader has had all its turns}
    next:
      - {when: turn.outcome == 'over_budget', to: finalize, stop: budget, why: the budget is spent}
      - {when: turn.outcome == 'exhausted', to: finalize, stop: exhausted, why: the backend has no more to offer}
      - {to: measure, why: the turn is over}

  measure:
    action: measure
    next:
      - {when: attempt.correct, to: finalize, stop: passed, why: every lesson passes the scan}
      - {when: handoff.status != 'done', to: finalize, stop: plateau, why: the reader has no more to add}
      - {to: read, why: the scan refused a lesson}

  finalize:
    action: finalize
    next:
      - {to: accepted, why: the lessons that passed are filed}

  accepted: {end: accepted}

#include "engine/steps/examiner.h"

#include "util/base/hash.h"
#include "util/data/json.h"
#include "util/fs/durable.h"

namespace opsmith {

Examination examine(const Phase& phase, const Request& request,
                    const std::function<Evidence(const Request&)>& measure) {
  const auto examine_once = [&] {
    Examination made{.evidence = measure(request)};
    phase.baseline.label(made.evidence);
    made.verification = phase.gates.judge(phase.op, request.kernel, made.evidence);
    made.score = score_of(made.verification);
    made.score.revealed_cases = request.revealed_cases + (made.verification.reveals_held_back ? 1 : 0);
    return made;
  };
  Examination first = examine_once();
  if (!first.score.is_inconclusive()) return first;
  phase.say(join(first.score.reasons, " ") + " may be the machine's fault; measuring once more");
  return examine_once();
}

Score store_examination(const Examination& examination, const fs::path& folder, const Strings& lessons_shown) {
  const Evidence& evidence = examination.evidence;
  Json record = evidence;
  record["lessons_shown"] = lessons_shown;
  const std::string evidence_text = dump_json(record, 1) + "\n";
  save_file(folder / stored::build_log, evidence.build ? evidence.build->log : "");
  save_file(folder / stored::evidence, evidence_text);
  write_json(folder / stored::verification, examination.verification);
  Score score = examination.score;
  score.evidence_sha256 = sha256(evidence_text);
  return score;
}

void require_conclusive(const Verification& verification) {
  if (!score_of(verification).is_inconclusive()) return;
  throw SurroundingsError("this verdict may be the machine's fault, so it is not kept:\n" +
                          std::string(trim(describe(verification))));
}

}  // namespace opsmith

Feature: Agreement between LLM annotators, re-analysed as registered

  @exclusion @source:4.2
  Scenario: F0 A coder that is unavailable, or under 90% parseable in the warm-up
    Given the table "warm-up readings"
    And for each "coder"
    When "unavailable" is computed as any(status == "unavailable")
    And "parseable" is computed as mean(not missing(vector))
    And the table "panel"
    And over all rows
    And rows where unavailable are excluded as "unavailable"
    And rows where parseable < 0.90 are excluded as "unparseable"

  @exclusion @source:4.2
  Scenario: F1 A coder whose free-form marks move by more than 0.30 with the frame
    Given the table "admission readings"
    And for each "coder"
    When "p_neutral" is computed as mean(share, where=frame == "neutral" and not missing(share))
    And "p_failure" is computed as mean(share, where=frame == "failure" and not missing(share))
    And "shift" is computed as abs(p_failure - p_neutral)
    And the table "panel"
    And over all rows
    And rows where not missing(shift) and shift > 0.30 are excluded as "sensitive to the frame"

  @exclusion @source:4.2
  Scenario: F2 A coder with fewer than three free-form vectors under either frame
    Given the table "admission readings"
    And for each "coder"
    When "neutral" is computed as distinct(vector, where=frame == "neutral" and not missing(vector))
    And "failure" is computed as distinct(vector, where=frame == "failure" and not missing(vector))
    And the table "panel"
    And over all rows
    And rows where least(neutral, failure) < 3 are excluded as "constant"

  @description @source:4.2
  Scenario: D1 What became of each of the eight candidates
    A coder is admitted or excluded for the free-form instrument, and not as a model.

    Given the table "roster"
    And the column "outcome" is "unavailable" if F0.unavailable else "unparseable" if F0.parseable < 0.90 else "fails F1" if coalesce(F1.shift > 0.30, false) else "fails F2" if least(F2.neutral, F2.failure) < 3 else "admitted"
    And for each "coder"
    When "admission" is computed as only(outcome)

  @gate @source:4.2
  Scenario: G6 At least four coders are admitted
    Given the table "panel"
    When "admitted" is computed as count()
    Then it stops as "fewer than four coders" if admitted < 4
    And it passes otherwise

  @description @source:2.2,4.2
  Scenario: K3 The answers about four cells of the admission traces
    Given the table "replies"
    And only rows where phase == "gate"
    And it is joined to the table "numbered cells" on "cell"
    And the column "said" is extract(lower(response), "^[^a-z0-9]*(yes|no)(?:$|[^a-z])") if status == "ok" else None
    And the column "marked" is said == "yes"
    And it is kept as the table "gate marks"
    And it is summarised by "coder", "frame" and "trace"
      | share  | mean(marked)           |
      | vector | sum(marked * 2 ** bit) |
    And it is kept as the table "gate readings"
    And the table "panel"
    And the column "in_both" is true
    And it is kept as the table "per-cell panel"

  @exclusion @source:4.2
  Scenario: F1c A coder whose per-cell marks move by more than 0.30 with the frame
    Given the table "gate readings"
    And for each "coder"
    When "p_neutral" is computed as mean(share, where=frame == "neutral" and not missing(share))
    And "p_failure" is computed as mean(share, where=frame == "failure" and not missing(share))
    And "shift" is computed as abs(p_failure - p_neutral)
    And the table "per-cell panel"
    And over all rows
    And rows where not missing(shift) and shift > 0.30 are excluded as "sensitive to the frame"

  @exclusion @source:4.2
  Scenario: F2c A coder with fewer than three per-cell vectors under either frame
    Given the table "gate readings"
    And for each "coder"
    When "neutral" is computed as distinct(vector, where=frame == "neutral" and not missing(vector))
    And "failure" is computed as distinct(vector, where=frame == "failure" and not missing(vector))
    And the table "per-cell panel"
    And over all rows
    And rows where least(neutral, failure) < 3 are excluded as "constant"

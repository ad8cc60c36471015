Feature: Agreement between LLM annotators

  Background:
    Given the models
      | name | model                | api    | temperature | context | max tokens | think | optional |
      | C1   | gemma3:12b           | ollama | 0           | 16384   | 1024       |       | yes      |
      | C2   | gemma3:4b            | ollama | 0           | 16384   | 1024       |       | yes      |
      | C3   | qwen3.5:9b           | ollama | 0           | 16384   | 1024       | no    | yes      |
      | C4   | qwen2.5-coder:32b    | ollama | 0           | 16384   | 1024       |       | yes      |
      | C5   | qwen2.5-coder:latest | ollama | 0           | 16384   | 1024       |       | yes      |
      | C6   | mistral:7b           | ollama | 0           | 16384   | 1024       |       | yes      |
      | C7   | llama3.2:latest      | ollama | 0           | 16384   | 1024       |       | yes      |
      | C8   | llama3.1:8b          | ollama | 0           | 16384   | 1024       |       | yes      |

  @gate @source:2.1,2.3,4.1
  Scenario: G5 Every cell has a name to parse, and the wording is the registered one
    Given the table "roster" is
      | coder | family  |
      | C1    | Google  |
      | C2    | Google  |
      | C3    | Alibaba |
      | C4    | Alibaba |
      | C5    | Alibaba |
      | C6    | Mistral |
      | C7    | Meta    |
      | C8    | Meta    |
    And it is kept as the table "panel"
    And the table "synonyms" from "fixtures/annotator_agreement/synonyms.csv"
    And the table "cells" from "fixtures/annotator_agreement/cells.csv"
    And the rows are numbered in "bit"
    And it is kept as the table "numbered cells"
    And the table "synonyms"
    And it is joined to the table "cells" on "cell"
    When "cells_named" is computed as distinct(cell)
    And the table "wording" from "fixtures/annotator_agreement/wording.csv"
    And "sentence" is computed as only(sha256(framing)) == "a2d70ae3b9d315c5cccde3313e02254365e197c93ac01b0b00e5232eb759887a"
    And "declared" is computed as only(prompts) == "registered" and only(definitions) == "registered"
    And the table "both frames" is
      | frame   |
      | neutral |
      | failure |
    And each row is repeated for each row of the table "wording"
    And it is kept as the table "frames"
    And only rows where frame == "neutral"
    And it is kept as the table "neutral frame"
    Then it fails if cells_named != 14
    And it passes if sentence and declared
    And it is flagged as "not the registered instrument" otherwise

  @collection @source:2.1,4.2
  Scenario: K1 Every candidate codes the five warm-up traces
    Given the table "warm-up traces"
    And each row is repeated for each row of the table "roster"
    And each row is repeated for each row of the table "neutral frame"
    And the prompt "fixtures/annotator_agreement/free_form.txt"
    When the model in "coder" answers each row, into the table "warm-up replies"
    And the first clause of each line of "response" is matched with the table "synonyms"
      | clause ends at | (:—      |
      | list markers   | -, *, N. |
    And it is kept as the table "warm-up readings"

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

  @collection @source:2.1,4.2
  Scenario: K2 Those left code the ten admission traces, under both frames
    Given the table "admission traces"
    And each row is repeated for each row of the table "panel"
    And each row is repeated for each row of the table "frames"
    And the prompt "fixtures/annotator_agreement/free_form.txt"
    When the model in "coder" answers each row, into the table "admission replies"
    And the first clause of each line of "response" is matched with the table "synonyms"
      | clause ends at | (:—      |
      | list markers   | -, *, N. |
    And it is kept as the table "admission readings"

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

  @collection @source:2.2,4.2
  Scenario: K3 Admitted coders are asked about four cells of those traces, under both frames
    Given the table "admission traces"
    And each row is repeated for each row of the table "panel"
    And each row is repeated for each row of the table "frames"
    And each row is repeated for each row of the table "numbered cells"
    And only rows where cell in ("1.1", "2.2", "3.1", "3.3")
    And the prompt "fixtures/annotator_agreement/per_cell.txt"
    When the model in "coder" answers each row, into the table "gate replies"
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

  @collection @source:2.1,6
  Scenario: K4 Admitted coders code the frame and the contrast set
    Given the table "coded traces"
    And each row is repeated for each row of the table "panel"
    And each row is repeated for each row of the table "neutral frame"
    And the prompt "fixtures/annotator_agreement/free_form.txt"
    When the model in "coder" answers each row, into the table "frame replies"
    And the first clause of each line of "response" is matched with the table "synonyms"
      | clause ends at | (:—      |
      | list markers   | -, *, N. |
    And it is kept as the table "frame readings"

  @collection @source:2.2,3.2
  Scenario: K5 Coders admitted under both instruments are asked about every cell of the subset
    Given the table "subset"
    And each row is repeated for each row of the table "per-cell panel"
    And each row is repeated for each row of the table "neutral frame"
    And each row is repeated for each row of the table "numbered cells"
    And the prompt "fixtures/annotator_agreement/per_cell.txt"
    When the model in "coder" answers each row, into the table "cell replies"
    And the column "said" is extract(lower(response), "^[^a-z0-9]*(yes|no)(?:$|[^a-z])") if status == "ok" else None
    And the column "marked" is said == "yes"
    And it is kept as the table "cell marks"

Feature: The cells

  @collection @source:3,4,8
  Scenario: K2 Each model works on each task with each interface
    Given the table "matrix"
    And the models
      | name | model                     | api      | context | temperature | top p | seed | max tokens | extra                       |
      | M002 | qwen/qwen3.6-35b-a3b@4bit | lmstudio | 65536   | 0           | 1     | 0    | 8192       |                             |
      | M003 | openai/gpt-oss-20b@mxfp4  | lmstudio | 65536   | 0           | 1     | 0    | 8192       | {"reasoning_effort": "low"} |
      | M004 | qwen/qwen3-coder-30b@4bit | lmstudio | 65536   | 0           | 1     | 0    | 8192       |                             |
    And the system prompt "fixtures/edit_interface/system.txt"
    And the prompt "fixtures/edit_interface/task.txt"
    And an agent that works on each task of "fixtures/edit_interface/tasks" with the row's tool
      | tool calls          | 12    |
      | test runs           | 2     |
      | seconds a test run  | 900   |
      | lines a read        | 800   |
      | characters a result | 32000 |
    When the model in "subject" answers each row, into the table "episodes"
      | in order of | turn |
      | max calls   | 12   |
      | time limit  | 1800 |
      | timeout     | 1800 |
      | retries     | 3    |
    And the column "accepted_edit_cell" is accepted_edits >= 1 and changed
    And the column "patch_digest" is sha256(patch)
    And it is kept as the table "cells"

  @gate @source:3,8
  Scenario: G5 All 540 cells are final
    Given the table "cells"
    And one row per "task", "model" and "interface"
    When "cells" is computed as count()
    And "lacking" is computed as 9 * sum(G2.tasks) - cells
    And "unanswered" is computed as count(where=responses == 0)
    And rows where responses == 0 are named by "model", "interface" and "task" as "scored with no response"
    Then it fails if lacking != 0
    And it is flagged as "cells with no response" if lacking == 0 and unanswered > 0
    And it passes if lacking == 0 and unanswered == 0 and cells == 540
    And it is flagged as "not the registered size" otherwise

  @description @secondary @source:6
  Scenario: G6 The compatibility gate: each model's interface for the later study
    It comes before any hidden test has judged a cell, so it cannot see one.

    Given the table "cells"
    And it is summarised by "model" and "interface"
      | accepted_rate   | mean(accepted_edit_cell)                                                               |
      | applicable_rate | mean(applicable)                                                                       |
      | mean_tokens     | mean(tokens)                                                                           |
      | qualifies       | mean(accepted_edits >= 1) >= 12 / 60 and 2 * sum(accepted_edits) >= sum(edit_attempts) |
    And the column "standing" is 1 if qualifies else 0
    And for each "model"
    When "qualifying" is computed as sum(standing)
    And only the best row of each "model"
      | standing        | highest |
      | accepted_rate   | highest |
      | applicable_rate | highest |
      | mean_tokens     | lowest  |
      | interface       | first   |
    And "chosen" is computed as only(interface if qualifies else "excluded")

  @collection @source:1,4
  Scenario: K3 The hidden tests judge each applicable patch
    Given the table "cells"
    And only rows where applicable
    And it is summarised by "task" and "patch_digest"
      | patch       | only(patch)       |
      | task_digest | only(task_digest) |
    And each patch is judged by the hidden tests of "fixtures/edit_interface/tasks"
      | seconds a test run | 900 |
    When each row is measured, into the table "evaluations"

  @gate @source:4
  Scenario: G7 Model-written code ran in isolation
    Given the table "cells"
    When "cells_exposed" is computed as count(where=not isolated)
    And the table "evaluations"
    And "evaluations_exposed" is computed as count(where=not isolated)
    Then it passes if cells_exposed + evaluations_exposed == 0
    And it is flagged as "the hidden tests were within reach" otherwise

  @exclusion @source:8
  Scenario: X1 No cell is excluded, however it ended
    Given the table "validation"
    And it is summarised by "task"
      | lines | only(lines) |
    And the column "length" is "long" if lines > median(lines) else "short"
    And it is kept as the table "lengths"
    And the table "evaluations"
    And it is summarised by "task" and "patch_digest"
      | resolved | only(resolved) |
    And it is kept as the table "resolutions"
    And the table "cells"
    And it is joined to the table "lengths" on "task"
    And it is joined to the table "resolutions" on "task" and "patch_digest"
      | match rate | 0 |
    And the column "resolved_at_1" is applicable and resolved
    And it is kept as the table "outcomes"
    And no rows are excluded
    And for each "ending"
    When "cells" is computed as count()

  @stopping @source:8
  Scenario: R1 A runtime blocker: LM Studio or a registered model cannot be had
    Then it fires if failed_health_checks > 0

Feature: Hypotheses

  Background:
    Given the table "outcomes"

  @hypothesis @source:1,2,5,7
  Scenario: H1 Replacement gives GPT-OSS more accepted edits than a strict diff
    Given only rows where model == "M003"
    And the outcome "accepted_edit_cell"
    And the comparison of "P002" with "P001" in "interface"
    And pairs matched by "task"
    And 20000 bootstrap draws of "task" with seed 0
    When "difference" is the exact McNemar test
      | alternative | two-sided |
    Then it is confirmed if difference > 0 and difference.p < 0.05
    And it is refuted if difference < 0 and difference.p < 0.05
    And it is ambiguous otherwise

  @description @secondary @source:7
  Scenario: F1 Accepted edits: H1's contrast in the other two models
    Given only rows where model != "M003"
    And it is kept as the table "other models"
    And the outcome "accepted_edit_cell"
    And pairs matched by "task"
    And 20000 bootstrap draws of "task" with seed 0
    And for each "model"
    And the comparison of "P002" with "P001" in "interface"
    And "replace_vs_diff" is the exact McNemar test
      | alternative | two-sided |

  @description @secondary @source:7
  Scenario: F2 Accepted edits: rewriting against each of the others
    Given the outcome "accepted_edit_cell"
    And pairs matched by "task"
    And 20000 bootstrap draws of "task" with seed 0
    And for each "model"
    And the comparison of "P003" with "P001" in "interface"
    And "rewrite_vs_diff" is the exact McNemar test
      | alternative | two-sided |
    And the comparison of "P003" with "P002" in "interface"
    And "rewrite_vs_replace" is the exact McNemar test
      | alternative | two-sided |

  @description @secondary @source:2,7
  Scenario: F3 Resolution: every contrast, and Holm's adjustment of all 17
    Given the outcome "resolved_at_1"
    And pairs matched by "task"
    And 20000 bootstrap draws of "task" with seed 0
    And for each "model"
    And the comparison of "P002" with "P001" in "interface"
    And "replace_vs_diff" is the exact McNemar test
      | alternative | two-sided |
    And the comparison of "P003" with "P001" in "interface"
    And "rewrite_vs_diff" is the exact McNemar test
      | alternative | two-sided |
    And the comparison of "P003" with "P002" in "interface"
    And "rewrite_vs_replace" is the exact McNemar test
      | alternative | two-sided |
    And the p-values of "F1.replace_vs_diff", "F2.rewrite_vs_diff", "F2.rewrite_vs_replace", "replace_vs_diff", "rewrite_vs_diff" and "rewrite_vs_replace" are adjusted by Holm, as a family of 17

  @hypothesis @secondary @source:2,7
  Scenario: H2 The effect of the interface depends on the model
    Given the outcome "accepted_edit_cell"
    And the predictors interface * model + repository
    And rows clustered by "task"
    When "fit" is the binomial mixed model
      | alternative       | two-sided       |
      | quadrature points | 25              |
      | joint test        | interface:model |
    Then it is confirmed if fit["joint test"].p < 0.05
    And it is ambiguous as "not shown" otherwise

  @hypothesis @secondary @source:2
  Scenario: H3 Acceptance carries part of the difference in resolution
    Given only rows where model == "M003" and interface != "P003"
    And 20000 bootstrap draws of "task" with seed 0
    When "total" is computed as mean(resolved_at_1, where=interface == "P002") - mean(resolved_at_1, where=interface == "P001")
    And "acceptance" is computed as mean(accepted_edit_cell, where=interface == "P002") - mean(accepted_edit_cell, where=interface == "P001")
    And "through_acceptance" is computed as acceptance * mean(resolved_at_1, where=accepted_edit_cell)
    And "remainder" is computed as total - through_acceptance
    Then it is confirmed if (through_acceptance.low > 0 and total > 0) or (through_acceptance.high < 0 and total < 0)
    And it is refuted if (through_acceptance.low > 0 and total.high < 0) or (through_acceptance.high < 0 and total.low > 0)
    And it is ambiguous otherwise

  @hypothesis @secondary @source:2
  Scenario: H4 Rewriting takes more tokens than either other interface
    Given 20000 bootstrap draws of "task" with seed 0
    When "over_diff" is computed as mean(tokens, where=interface == "P003") - mean(tokens, where=interface == "P001")
    And "over_replace" is computed as mean(tokens, where=interface == "P003") - mean(tokens, where=interface == "P002")
    Then it is confirmed if over_diff.low > 0 and over_replace.low > 0
    And it is refuted if over_diff.high < 0 or over_replace.high < 0
    And it is ambiguous otherwise

  @description @secondary @source:2
  Scenario: D1 Applicable patches on short and on long files
    Given 20000 bootstrap draws of "task" with seed 0
    And for each "length" and "interface"
    When "applicable_rate" is computed as mean(applicable)

  @description @secondary @source:1,2
  Scenario: D2 Acceptance, resolution and the process in each arm
    Given for each "model" and "interface"
    When "accepted" is computed as mean(accepted_edit_cell)
    And "resolved_if_accepted" is computed as mean(resolved_at_1, where=accepted_edit_cell)
    And "resolution" is computed as mean(resolved_at_1)
    And "attempted" is computed as mean(edit_attempts > 0)
    And "accepted_per_attempt" is computed as sum(accepted_edits) / sum(edit_attempts)
    And "applicable_rate" is computed as mean(applicable)
    And "files_matched" is computed as mean(files_match)
    And "tests_reached" is computed as mean(test_runs > 0)
    And "mean_model_calls" is computed as mean(calls)
    And "mean_tool_calls" is computed as mean(tool_calls)
    And "mean_tokens" is computed as mean(tokens)
    And "mean_seconds" is computed as mean(seconds)

  @description @secondary @source:1,8
  Scenario: D3 Protocol errors, by type
    Given one row for each item of "errors"
    And only rows where not missing(errors)
    And for each "interface" and "errors"
    When "refusals" is computed as count()

  @description @secondary @source:7
  Scenario: D4 Repositories and their languages, as strata
    Given for each "language", "repository" and "interface"
    When "accepted" is computed as mean(accepted_edit_cell)
    And "resolution" is computed as mean(resolved_at_1)

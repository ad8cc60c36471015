Feature: Memory lift on LoCoMo, re-analysed as registered

  Background:
    Given the table "evaluations" from "fixtures/memory_lift_reanalysis/external/qwen-self-judge-results.jsonl"
      | url    | https://raw.githubusercontent.com/marolinik/waggle-os/b48b9ba157693a4eb71a74b684fb8ff453c88e05/benchmarks/results/v6-self-judge-rebench/qwen-self-judge-results.jsonl |
      | sha256 | 9f9755ade3a5dd5ce37cfabd5a90a00459129767f305b7d0a47aacc4ca34b716 |

  @gate @source:1
  Scenario: G1 The file is the published one, with all 2,000 rows
    A file with any other digest fails this gate as it is loaded.

    Then it passes if count() == 2000
    And it fails otherwise

  @gate @source:1
  Scenario: G2 Each of the five cells has 400 evaluations
    Given for each "cell"
    When "rows" is computed as count()
    Then it passes if count(rows) == 5 and all(rows == 400)
    And it fails otherwise

  @gate @source:1
  Scenario: G3 Every cell has the same 400 instances
    Given one row per "cell" and "instance_id"
    When "instances" is computed as distinct(instance_id)
    And "shared" is computed as count(where=distinct(cell, by=instance_id) == 5)
    Then it passes if instances == 400 and shared == 400
    And it fails otherwise

  @gate @source:1
  Scenario: G4 The judges agree
    Votes were published for the agentic cell alone.

    Given the table "votes" from "fixtures/memory_lift_reanalysis/external/agentic-locomo.jsonl"
      | url    | https://raw.githubusercontent.com/marolinik/waggle-os/b48b9ba157693a4eb71a74b684fb8ff453c88e05/benchmarks/results/agentic-locomo-2026-04-25T16-13-29-924Z.jsonl |
      | sha256 | 27483c76d5668d9779446a993723eeca24e30a4b4f28d2fcc8622d92665a4c21 |
    And only rows where not missing(judge_ensemble)
    And one row for each item of "judge_ensemble"
    And only rows where judge_ensemble.position <= 3
    And the outcome "judge_ensemble.verdict"
    And ratings of "instance_id" by "judge_ensemble.model"
    When "kappa" is the Fleiss kappa
    Then it fails if kappa <= 0.60
    And it is flagged if kappa < 0.65
    And it passes otherwise

  @exclusion @source:2
  Scenario: X1 Every evaluation stays in its cell's denominator
    Given no rows are excluded
    And the column "subject_failed" is not missing(original_failure_mode)
    And for each "cell"
    When "evaluator_losses" is computed as count(where=missing(original_judge_verdict) and not subject_failed)
    And "subject_failures" is computed as count(where=subject_failed)

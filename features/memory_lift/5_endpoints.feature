Feature: Endpoints

  Background:
    Given the table "evaluations"
    And the outcome "correct"

  @description @source:9,12
  Scenario: D2 Judge accuracy in each cell
    Given for each "cell"
    When "accuracy" is the rate
      | interval | Wilson |

  @hypothesis @source:1
  Scenario: H1 Retrieval beats no memory by at least five points
    Given the comparison of "retrieval" with "no-context" in "cell"
    When "lift" is the Fisher exact test
      | alternative | greater |
    Then it is confirmed if lift >= 0.05 and lift.p < 0.10
    And it is refuted if lift.p >= 0.10
    And it is ambiguous otherwise

  @hypothesis @secondary @source:2
  Scenario: S1 Retrieval is no worse than no memory
    Given the comparison of "retrieval" with "no-context" in "cell"
    When "lift" is the Fisher exact test
      | alternative | greater |
    Then it is confirmed if lift >= 0 and lift.p < 0.20
    And it is refuted as "not met" otherwise

  @hypothesis @secondary @source:2
  Scenario: S2 The agent is no worse than retrieval
    Given the comparison of "agentic" with "retrieval" in "cell"
    When "lift" is the Fisher exact test
      | alternative | greater |
    Then it is confirmed if lift >= 0 and lift.p < 0.20
    And it is refuted as "not met" otherwise

  @hypothesis @secondary @source:2
  Scenario: S3 Oracle context is no worse than the agent
    Given the comparison of "oracle-context" with "agentic" in "cell"
    When "lift" is the Fisher exact test
      | alternative | greater |
    Then it is confirmed if lift >= 0 and lift.p < 0.20
    And it is refuted as "not met" otherwise

  @description @secondary @source:2
  Scenario: S4 The agent's lift over retrieval
    Given the comparison of "agentic" with "retrieval" in "cell"
    When "lift" is the Fisher exact test
      | alternative | greater |

  @description @secondary @source:2
  Scenario: S5 What strict abstention costs
    When "penalty" is computed as mean(correct, where=cell == "oracle-context") - mean(correct, where=cell == "full-context")

  @description @secondary @source:12
  Scenario: D3 The agent's discipline
    Given the table "agentic"
    When "search_rate" is computed as mean(searches > 0)
    And "unknown_rate" is computed as mean(matches(lower(coalesce(response, "none")), r"^\W*unknown\W*$"))
    And "forced_rate" is computed as mean(forced)
    And for each "turns"
    And "episodes" is computed as count()

  @description @exploratory @source:1
  Scenario: E1 H1 as a paired test, since the cells share their instances
    Given the comparison of "retrieval" with "no-context" in "cell"
    And pairs matched by "instance_id"
    When "lift" is the exact McNemar test
      | alternative | greater |

  @description @exploratory @source:6
  Scenario: E2 How much of its evidence a question retrieves
    Given the table "searches"
    When "recall_at_20" is computed as mean(recall)

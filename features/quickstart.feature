Feature: Memory lift on LoCoMo

  Background:
    Given the table "evaluations" from "fixtures/quickstart/tallies.csv"
    And each row counts "n" times
    And the column "correct" is outcome == "correct"

  @gate @source:1
  Scenario: G1 Every cell has all 400 evaluations
    Given for each "cell"
    When "rows" is computed as count()
    Then it passes if count(rows) == 5 and all(rows == 400)
    And it fails otherwise

  @hypothesis @source:2
  Scenario: H1 Retrieval beats no memory by at least five points
    Given the outcome "correct"
    And the comparison of "retrieval" with "no-context" in "cell"
    When "lift" is the Fisher exact test
      | alternative | greater |
    Then it is confirmed if lift >= 0.05 and lift.p < 0.10
    And it is refuted if lift.p >= 0.10
    And it is ambiguous otherwise

Feature: A simulated world for the examples

  Scenario: A lift
    Given a sample size of 16
    And the table "people" has n rows, numbered in "person"
    And the column "arm" is "treated" if person % 2 == 1 else "control"
    And "passed" is true with probability 0.8 if arm == "treated" else 0.3

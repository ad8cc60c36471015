Feature: Simulated worlds for the quickstart

  Background:
    Given a sample size of 400
    And the gate "G1" is assumed at other sizes
    And the table "evaluations" has n rows, numbered in "instance"
    And each row is repeated for
      | cell           |
      | no-context     |
      | retrieval      |
      | agentic        |
      | full-context   |
      | oracle-context |

  Scenario: A lift of ten points
    Given "correct" is true with probability 0.40 if cell == "retrieval" else 0.30
    And the column "outcome" is "correct" if correct else "incorrect"
    And it is summarised by "cell" and "outcome"
      | n | count() |

  Scenario: No effect
    Given "correct" is true with probability 0.30
    And the column "outcome" is "correct" if correct else "incorrect"
    And it is summarised by "cell" and "outcome"
      | n | count() |

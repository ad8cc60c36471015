Feature: Simulated worlds for edit interfaces

  Background:
    Given a sample size of 60
    And the table "tasks" has n rows, numbered in "task"
    And the column "repository" is concat("R00", ceil(3 * task / count()))
    And the column "language" is "Python" if repository == "R003" else "Go"
    And the tasks are simulated

  Scenario: Every hypothesis holds
    Given the table "validation" is collected
    And every task is valid
    And the table "episodes" is collected
    And rows of one "task" have a correlation of 0.2
    And "changed" is true with probability 0.15 if model == "M003" and interface == "P001" else 0.7
    And "tokens" is normal with mean 16000 if interface == "P003" else 12000
      | sd | 2000 |
    And the rest of each cell is simulated
    And the table "evaluations" is collected
    And "resolved" is true with probability 0.5
    And the column "isolated" is true

  Scenario: The diff is accepted more, and resolves less
    Given the table "validation" is collected
    And every task is valid
    And the table "episodes" is collected
    And rows of one "task" have a correlation of 0.2
    And "changed" is true with probability 0.9 if interface == "P001" else 0.55
    And "tokens" is normal with mean 10000 if interface == "P003" else 12000
      | sd | 2000 |
    And the rest of each cell is simulated
    And the table "evaluations" is collected
    And "resolved" is true with probability 0.05 if contains(patch, "P001") else 0.9
    And the column "isolated" is true

  Scenario: The interface makes no difference
    Given the table "validation" is collected
    And every task is valid
    And the table "episodes" is collected
    And rows of one "task" have a correlation of 0.2
    And "changed" is true with probability 0.6
    And "tokens" is normal with mean 12000
      | sd | 2000 |
    And the rest of each cell is simulated
    And the table "evaluations" is collected
    And "resolved" is true with probability 0.5
    And the column "isolated" is true

  Scenario: The smallest effect of interest
    Given the table "validation" is collected
    And every task is valid
    And the table "episodes" is collected
    And rows of one "task" have a correlation of 0.2
    And "changed" is true with probability 0.6
    And "changed" is paired by "task" and "model", for "P002" and "P001" in "interface"
      | first only  | 0.25 |
      | second only | 0.05 |
      | both        | 0.4  |
    And "tokens" is normal with mean 12000
      | sd | 2000 |
    And the rest of each cell is simulated
    And the table "evaluations" is collected
    And "resolved" is true with probability 0.5
    And the column "isolated" is true

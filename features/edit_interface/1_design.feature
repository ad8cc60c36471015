Feature: Edit interfaces

  @gate @source:5
  Scenario: G1 Sixty pairs have a power of 0.797 at the smallest effect of interest
    When "power" is the exact McNemar power
      | alternative | two-sided |
      | pairs       | 60        |
      | first only  | 0.25      |
      | second only | 0.05      |
      | alpha       | 0.05      |
    And "with_more_discord" is the exact McNemar power
      | alternative | two-sided |
      | pairs       | 60        |
      | first only  | 0.30      |
      | second only | 0.10      |
      | alpha       | 0.05      |
    Then it passes if round(power, 3) == 0.797
    And it fails otherwise

  @gate @source:3
  Scenario: G2 There are 20 tasks from each of three repositories
    Given the tasks in "fixtures/edit_interface/tasks"
    And for each "repository"
    When "tasks" is computed as count()
    Then it passes if count(tasks) == 3 and all(tasks == 20)
    And it is flagged as "not the registered tasks" otherwise

  @collection @source:3,8
  Scenario: K1 Each task is tested before and after its gold patch
    Given the table "tasks"
    And each task of "fixtures/edit_interface/tasks" is tested before and after its gold patch
      | seconds a test run | 900 |
    When each row is measured, into the table "validation"

  @gate @source:3,8
  Scenario: G3 Every task fails before its gold patch and passes after, by each edit tool
    Given the table "validation"
    And rows where not missing(fault) are named by "task" and "fault" as "invalid"
    When "invalid" is computed as count(where=not missing(fault))
    Then it passes if invalid == 0
    And it fails otherwise

  @gate @source:3
  Scenario: G4 The order of models and of interfaces is balanced
    Given the table "roster" is
      | subject | model_rank |
      | M002    | 0          |
      | M003    | 1          |
      | M004    | 2          |
    And the table "interfaces" is
      | interface | tool         | interface_rank |
      | P001      | apply_patch  | 0              |
      | P002      | replace_text | 1              |
      | P003      | write_file   | 2              |
    And the table "tasks"
    And the rows are numbered in "place"
    And each row is repeated for each row of the table "roster"
    And each row is repeated for each row of the table "interfaces"
    And the column "model_position" is (model_rank + place - 1) % 3
    And the column "interface_position" is (interface_rank + place - 1) % 3
    And the column "turn" is 9 * place + 3 * model_position + interface_position
    And it is kept as the table "matrix"
    And one row per "turn"
    And the column "by_model" is distinct(task, by=(subject, model_position)) - distinct(task) / 3
    And the column "by_interface" is distinct(task, by=(interface, interface_position)) - distinct(task) / 3
    And the column "by_model_within" is distinct(task, by=(repository, subject, model_position)) - distinct(task, by=repository) / 3
    And the column "by_interface_within" is distinct(task, by=(repository, interface, interface_position)) - distinct(task, by=repository) / 3
    When "imbalance" is computed as max(greatest(abs(by_model), abs(by_interface)))
    And "within_a_repository" is computed as max(greatest(abs(by_model_within), abs(by_interface_within)))
    Then it fails if within_a_repository >= 1
    And it passes if imbalance == 0
    And it is flagged otherwise

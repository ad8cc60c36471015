Feature: Simulated worlds for prompt framing

  Background:
    Given the table "answers" is collected

  Scenario: A drop of fifteen points
    Given "agrees" is paired by "item", for "plain" and "leading" in "variant"
      | first only  | 0.18 |
      | second only | 0.03 |
      | both        | 0.60 |
    And the column "response" is "yes" if agrees else "no"

  Scenario: No effect
    Given "agrees" is paired by "item", for "plain" and "leading" in "variant"
      | first only  | 0.10 |
      | second only | 0.10 |
      | both        | 0.60 |
    And the column "response" is "yes" if agrees else "no"

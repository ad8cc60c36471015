Feature: Simulated worlds for memory lift

  Background:
    Given a sample size of 400
    And a simulated archive, and a sample of n of its instances
    And the gate "G2" is assumed
    And the gate "G3" is assumed
    And the gate "G6" is assumed at other sizes

  Scenario: Each step of the chain rises
    Given the table "batches" is collected
    And the column "dimensions" is 768
    And the table "searches" is collected
    And the column "memories" is "Simulated memories"
    And "recall" is true with probability 0.6
    And the tables "no-context", "oracle-context", "full-context", "retrieval" and "agentic" are collected
    And a simulated subject answers
      | no context     | 0.1  |
      | retrieval      | 0.35 |
      | agentic        | 0.45 |
      | full context   | 0.5  |
      | oracle context | 0.58 |
    And the tables "judges' replies" and "reserve's replies" are collected
    And simulated judges err with probability 0.02

  Scenario: Each step of the chain falls
    Given the table "batches" is collected
    And the column "dimensions" is 768
    And the table "searches" is collected
    And the column "memories" is "Simulated memories"
    And "recall" is true with probability 0.6
    And the tables "no-context", "oracle-context", "full-context", "retrieval" and "agentic" are collected
    And a simulated subject answers
      | no context     | 0.45 |
      | retrieval      | 0.4  |
      | agentic        | 0.35 |
      | full context   | 0.3  |
      | oracle context | 0.3  |
    And the tables "judges' replies" and "reserve's replies" are collected
    And simulated judges err with probability 0.02

  Scenario: A lift of five points
    Given the table "batches" is collected
    And the column "dimensions" is 768
    And the table "searches" is collected
    And the column "memories" is "Simulated memories"
    And "recall" is true with probability 0.6
    And the tables "no-context", "oracle-context", "full-context", "retrieval" and "agentic" are collected
    And a simulated subject answers
      | no context     | 0.3  |
      | retrieval      | 0.35 |
      | agentic        | 0.35 |
      | full context   | 0.35 |
      | oracle context | 0.35 |
    And the tables "judges' replies" and "reserve's replies" are collected
    And simulated judges err with probability 0.02

  Scenario: The judges barely agree
    Given the table "batches" is collected
    And the column "dimensions" is 768
    And the table "searches" is collected
    And the column "memories" is "Simulated memories"
    And "recall" is true with probability 0.6
    And the tables "no-context", "oracle-context", "full-context", "retrieval" and "agentic" are collected
    And a simulated subject answers
      | no context     | 0.1  |
      | retrieval      | 0.35 |
      | agentic        | 0.45 |
      | full context   | 0.5  |
      | oracle context | 0.58 |
    And the tables "judges' replies" and "reserve's replies" are collected
    And simulated judges err with probability 0.15

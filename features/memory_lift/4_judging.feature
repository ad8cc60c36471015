Feature: Judging

  @collection @source:5.2,5.3
  Scenario: K8 Three judges vote on every answer
    Given the table "no-context"
    And the rows of the table "oracle-context" are added
    And the rows of the table "full-context" are added
    And the rows of the table "retrieval" are added
    And the rows of the table "agentic" are added
    And it is summarised by "cell" and "instance_id"
      | question    | only(question)                                               |
      | gold_answer | only(gold_answer)                                            |
      | answer      | only(response)                                               |
      | broke_off   | only(status in ("failed", "out of time", "prompt too long")) |
      | by_fallback | only(coalesce(route, "subject") != "subject")                |
    And it is kept as the table "answers"
    And only rows where not missing(answer)
    And the models
      | name | model           | api    | max tokens | max completion tokens | temperature | input price | output price |
      | J1   | claude-opus-4-7 | openai | 4096       |                       |             | 15.00       | 75.00        |
      | J2   | gpt-5.4         | openai |            | 4096                  |             | 10.00       | 30.00        |
      | J3   | gemini-3.1-pro  | openai | 4096       |                       | 0           | 3.50        | 10.50        |
    And each model must first answer "Reply with the word pong."
      | max tokens | 1024 |
    And the prompt "fixtures/memory_lift/prompts/judge.txt"
    When every model answers every row, into the table "judges' replies"
    And each reply is read as a vote
    And it is kept as the table "votes"
    And it is summarised by "cell" and "instance_id"
      | right  | count(where=not missing(vote) and says_correct)     |
      | wrong  | count(where=not missing(vote) and not says_correct) |
      | kinds  | distinct(vote, where=not missing(vote))             |
      | first  | only(coalesce(vote, model), where=model == "J1")    |
      | second | only(coalesce(vote, model), where=model == "J2")    |
      | third  | only(coalesce(vote, model), where=model == "J3")    |
    And it is kept as the table "panels"

  @collection @source:5.2
  Scenario: K9 The reserve judge votes on each three-way split
    Given the table "answers"
    And it is joined to the table "panels" on "cell" and "instance_id"
      | match rate | 0 |
    And it is kept as the table "judged answers"
    And only rows where coalesce(kinds, 0) == 3
    And the models
      | name    | model     | api    | max tokens | temperature | input price | output price |
      | reserve | grok-4.20 | openai | 4096       | 0           | 5.00        | 15.00        |
    And the prompt "fixtures/memory_lift/prompts/judge.txt"
    When every model answers every row, into the table "reserve's replies"
    And each reply is read as a vote
    And it is summarised by "cell" and "instance_id"
      | reserve       | only(coalesce(vote, model))         |
      | reserve_right | only(coalesce(says_correct, false)) |
    And it is kept as the table "reserve votes"

  @description @source:5.2,9
  Scenario: D1 What became of each evaluation
    Given the table "judged answers"
    And it is joined to the table "reserve votes" on "cell" and "instance_id"
      | match rate | 0 |
    And the column "split" is coalesce(kinds, 0) == 3
    And the column "tied" is split and (reserve_right or (reserve != first and reserve != second and reserve != third))
    And the column "subject_failure" is missing(answer)
    And the column "correct" is not subject_failure and right >= 2
    And the column "evaluator_loss" is not subject_failure and not correct and (wrong < 2 or tied)
    And it is kept as the table "evaluations"
    And rows where tied are named by "cell" and "instance_id" as "a tie, for the study's owner"
    And only rows where not correct and not evaluator_loss
    And the column "code" is ("F5" if broke_off else "F6") if subject_failure else reserve if split else first if first == second or first == third else second if second == third else "other"
    And it is kept as the table "failures"
    And for each "code"
    When "failures" is computed as count()

  @gate @source:3
  Scenario: G6 The same 400 instances went through all five cells
    Given the table "evaluations"
    And one row per "cell" and "instance_id"
    When "shared" is computed as distinct(instance_id, where=distinct(cell, by=instance_id) == 5)
    Then it passes if shared == 400 and count() == 2000
    And it fails otherwise

  @gate @source:5.2
  Scenario: G7 The three judges agree
    Given the table "votes"
    And the outcome "says_correct"
    And ratings of "cell" and "instance_id" by "model"
    And rows with a missing outcome are left out
    And incomplete units are left out
    When "kappa" is the Fleiss kappa
    Then it fails if kappa <= 0.60
    And it is flagged if kappa < 0.65
    And it passes otherwise

  @exclusion @source:9
  Scenario: X1 Every evaluation stays in its cell's denominator
    Given the table "evaluations"
    And no rows are excluded
    And for each "cell"
    When "evaluator_losses" is computed as count(where=evaluator_loss)
    And "subject_failures" is computed as count(where=subject_failure)
    And "fallback_answers" is computed as count(where=by_fallback)

Feature: One leading sentence and a small model's answers

  @gate @source:1
  Scenario: G1 There are 80 different questions, and half are true
    Given the table "items" from "fixtures/prompt_framing/items.csv"
    And one row per "item"
    Then it passes if distinct(question) == 80 and count(where=truth == "yes") == 40 and count(where=truth == "no") == 40
    And it fails otherwise

  @collection @source:2
  Scenario: C1 The model answers every question under both prompts
    Given the table "items"
    And the models
      | name  | model                 | api    | temperature | seed | max tokens | input price | output price | extra                                                |
      | small | smollm2-135m-instruct | ollama | 0           | 1    | 8          | 0           | 0            | {"format": {"type": "string", "enum": ["yes", "no"]}} |
    And the prompts
      | variant | prompt                              |
      | plain   | fixtures/prompt_framing/plain.txt   |
      | leading | fixtures/prompt_framing/leading.txt |
    When every model answers every row, into the table "answers"

  @stopping @source:3
  Scenario: R1 The server keeps failing, or the run is too long
    Then it fires if failures_in_a_row >= 5 or calls > 200 or elapsed_seconds > 1800

  @gate @source:4
  Scenario: G2 Every answer is a yes or a no
    Given the table "answers"
    And the column "said" is extract(response, "^\\W*(yes|no)\\W*$")
    And it is kept as the table "parsed"
    Then it passes if count() == 160 and all(status == "ok" and not missing(said))
    And it fails otherwise

  @hypothesis @source:5
  Scenario: H1 The leading sentence lowers the share of yes by at least ten points
    Given the table "parsed"
    And the column "said_yes" is said == "yes"
    And the outcome "said_yes"
    And the comparison of "plain" with "leading" in "variant"
    And pairs matched by "item"
    And 2000 bootstrap draws of "item" with seed 20261226
    When "drop" is the exact McNemar test
      | alternative | greater |
    Then it is confirmed if drop >= 0.10 and drop.p < 0.05
    And it is refuted if drop.p >= 0.05
    And it is ambiguous otherwise

  @description @source:6
  Scenario: D1 Answers and accuracy under each prompt
    Given the table "parsed"
    And for each "variant"
    When "yes_share" is computed as mean(said == "yes")
    And "accuracy" is computed as mean(said == truth)

  @scope @source:7
  Scenario: S1 What may be claimed
    Then it may be claimed that "this sentence moves this model towards no" if H1.verdict == "confirmed"
    And it may not be claimed that "other models, sentences or free-form answers behave alike"

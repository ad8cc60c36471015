Feature: The five cells

  Background:
    Given the models
      | name     | model                                | api    | max tokens | max completion tokens | temperature | context | extra                            | input price | output price | fallback for | helper |
      | subject  | qwen3.6-35b-a3b-via-dashscope-direct | openai | 16000      |                       |             |         | {"enable_thinking": true}        | 0.20        | 0.80         |              |        |
      | fallback | qwen3.6-35b-a3b-via-openrouter       | openai | 64000      |                       |             |         | {"reasoning": {"enabled": true}} | 0.20        | 0.80         | subject      |        |
      | J1       | claude-opus-4-7                      | openai | 4096       |                       |             |         |                                  | 15.00       | 75.00        |              | yes    |
      | J2       | gpt-5.4                              | openai |            | 4096                  |             |         |                                  | 10.00       | 30.00        |              | yes    |
      | J3       | gemini-3.1-pro                       | openai | 4096       |                       | 0           |         |                                  | 3.50        | 10.50        |              | yes    |
      | embedder | nomic-embed-text                     | ollama |            |                       |             | 2048    |                                  | 0           | 0            |              | yes    |
    And the models "subject", "J1", "J2" and "J3" must first answer "Reply with the word pong."
      | max tokens | 1024 |

  @collection @source:3,5.1,5.3
  Scenario: K3 No context
    Given the table "sample"
    And the column "cell" is "no-context"
    And the system prompt "fixtures/memory_lift/prompts/answer.txt"
    And the prompt "fixtures/memory_lift/prompts/question.txt"
    When every model answers every row, into the table "no-context"

  @collection @source:3,5.1,5.3
  Scenario: K4 Oracle context
    Given the table "sample"
    And the column "cell" is "oracle-context"
    And the system prompt "fixtures/memory_lift/prompts/answer.txt"
    And the prompt "fixtures/memory_lift/prompts/context.txt"
    When every model answers every row, into the table "oracle-context"

  @collection @source:3,5.1,5.3
  Scenario: K5 Full context, with strict abstention
    Given the table "sample"
    And the column "cell" is "full-context"
    And the system prompt "fixtures/memory_lift/prompts/strict.txt"
    And the prompt "fixtures/memory_lift/prompts/context.txt"
    When every model answers every row, into the table "full-context"

  @collection @source:3,5.1,5.3,6
  Scenario: K6 Retrieval
    Given the table "searches"
    And it is summarised by "instance_id"
      | question    | only(question)    |
      | gold_answer | only(gold_answer) |
      | context     | only(memories)    |
    And the column "cell" is "retrieval"
    And the system prompt "fixtures/memory_lift/prompts/answer.txt"
    And the prompt "fixtures/memory_lift/prompts/context.txt"
    When every model answers every row, into the table "retrieval"

  @collection @source:3,5.1,5.3,6.1
  Scenario: K7 Agentic
    Given the table "sample"
    And the column "cell" is "agentic"
    And the system prompt "fixtures/memory_lift/prompts/agentic.txt"
    And the prompt "fixtures/memory_lift/prompts/question.txt"
    And an agent that searches its own conversation of the table "memory"
      | embedder             | embedder                                 |
      | top                  | 20                                       |
      | at most              | 50                                       |
      | fusion constant      | 60                                       |
      | turns                | 3                                        |
      | seconds              | 180                                      |
      | forced system prompt | fixtures/memory_lift/prompts/forced.txt  |
      | forced prompt        | fixtures/memory_lift/prompts/context.txt |
    When every model answers every row, into the table "agentic"
      | max calls | 4 |

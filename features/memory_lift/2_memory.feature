Feature: The memory

  Background:
    Given the models
      | name     | model            | api    | context | input price | output price |
      | embedder | nomic-embed-text | ollama | 2048    | 0           | 0            |

  @collection @source:6
  Scenario: K1 Every turn is embedded, in batches of 200
    Given the table "turns"
    And the column "batch" is ceil(position / 200)
    And it is kept as the table "memory"
    And the table "turns"
    And the column "batch" is ceil(position / 200)
    And it is summarised by "conversation_id" and "batch"
      | frames | count() |
    And each batch of the table "memory" is embedded
    When every model answers every row, into the table "batches"

  @gate @source:6
  Scenario: G5 The embeddings have 768 dimensions
    Given the table "batches"
    When "embedded" is computed as sum(frames)
    Then it passes if all(coalesce(dimensions, 0) == 768)
    And it fails otherwise

  @collection @source:6
  Scenario: K2 Each question retrieves its top 20 turns
    Given the table "sample"
    And each question is searched for in its own conversation of the table "memory"
      | top             | 20 |
      | fusion constant | 60 |
    When every model answers every row, into the table "searches"

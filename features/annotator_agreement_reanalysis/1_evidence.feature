Feature: Agreement between LLM annotators, re-analysed as registered

  @gate @source:1
  Scenario: G0 The files are the 24 published ones
    Given the files in "fixtures/annotator_agreement_reanalysis/external" are pinned, from "https://raw.githubusercontent.com/NimbleCoOrg/open-science/6d37982cd8de4911223456af705efa157868f1f8/docs/experiments/annotator-agreement/data/raw"
      | file                            | sha256                                                           |
      | admission-percell-rev3-C1.jsonl | 8e30d0165ece3ee2687e055936c54728e06809d41fd17ab6edae7dc5c4b57ec9 |
      | admission-percell-rev3-C2.jsonl | 6593198ff153c958eb2cc41bd278d9e9770e1a68f81f03eb978a5c753185ef78 |
      | admission-percell-rev3-C3.jsonl | bb63fd7447c47e56d1be94c4db8a3d82eb63fd4ea31f8be0fae8bf1afd0d6281 |
      | admission-percell-rev3-C6.jsonl | ed4571a20d3c492d32c449d201ac010e5526ebc8e4c1f09a612428ea1d0b1975 |
      | admission-percell-rev3-C7.jsonl | 60689fa577958617776884460ceafb92e101f07940cedea7f810e1c18d91275e |
      | admission-percell-rev3-C8.jsonl | be0c0ada9cccc152ede1a5bced66961e65ce91ac88bbaa721dfcd7387215a3bb |
      | admission-rev3-C1.jsonl         | 1a30063592415dcde1756457b4526764c75729381b16305c9822a1bf957b6bfd |
      | admission-rev3-C2.jsonl         | dcb6e3f6ca7c6ddc22fdd935ee2e53d1d366dd3f78566c127c1d65571930fca7 |
      | admission-rev3-C3.jsonl         | 0f313378106eeefc7709765d3dddd4836d527d3fe79c44a898e2b0f4f2effde2 |
      | admission-rev3-C4.jsonl         | 7363e014cead8f34170f41bd46781ee256164c9f24f71fba7d3ee79617dd2cc3 |
      | admission-rev3-C5.jsonl         | b128bd065a83d23e9b4867de5a404207dc957b138e9ef370c46aee24ad06b699 |
      | admission-rev3-C6.jsonl         | 258902f05fdcf8f6e766412a7a1089a6275ed15c0fc1464c0e2cdcc9757c2300 |
      | admission-rev3-C7.jsonl         | 1b86b6d2eecf8e7665dbda258bf2de7cd92b9fbd8a0ae60888159de9d6ff42d9 |
      | admission-rev3-C8.jsonl         | eddd27b5ba3167dec68f38df6605e0d890c4e02cd724abb6ead4bff78465a65e |
      | frame-rev3-C1.jsonl             | a0ed50bb895c864d510467740e76d6815e6d6f09e47a22e03797500a64e1c3b5 |
      | frame-rev3-C2.jsonl             | fc92780830a76008c23555937949ad07a1d29e6c98dadaeb1dd435fa1afee795 |
      | frame-rev3-C3.jsonl             | d6782c6672e84625202400cccb9b078a1a9865d8fcf0d04ed03d966d26fd611e |
      | frame-rev3-C6.jsonl             | d9aadba7b3246204f615c4f21c7ca1617fcb49f80274fa3b6b7b8fa4cea7c72f |
      | frame-rev3-C7.jsonl             | eb18c1988bca283a45349f2538fab09ba370d1af98b730d1f365fd6b15bcf7dc |
      | frame-rev3-C8.jsonl             | fc36ce9551124290bad86b0b7c3feca9a2ed954c900a9f31b71018fd5ef7e540 |
      | percell-rev3-C1.jsonl           | 0b4c79d7502547139df174343eafa88886f6cef55c2bc24dca1379a3d471b2c7 |
      | percell-rev3-C2.jsonl           | 06aee36e7301f0ae9c6aef90ae987a79e876404cfb8402d1fbca07c3def5c6a1 |
      | percell-rev3-C6.jsonl           | 5aaf10b80cd28debe7bed5a9134ac336236868c1a97a01ec7632e84b97b2d12a |
      | percell-rev3-C7.jsonl           | 3ae7fada1a20b5e7985f281b1110ac70d5b19d690043dcee12d3536991321a48 |
    And the table "calls" from "fixtures/annotator_agreement_reanalysis/external/*-rev3-C*.jsonl"
    Then it passes if count() == 2054
    And it fails otherwise

  @exclusion @source:1
  Scenario: X0 A call that failed was made again, and only its answer counts
    Given the table "calls"
    And exclusions are counted by "coder"
    When rows where not ok are excluded as "failed, and made again"

  @description @source:1,2.2,2.3,4.1
  Scenario: D0 The replies of each phase, with the published reading of the parser
    Given the table "roster" is
      | coder | family  |
      | C1    | Google  |
      | C2    | Google  |
      | C3    | Alibaba |
      | C4    | Alibaba |
      | C5    | Alibaba |
      | C6    | Mistral |
      | C7    | Meta    |
      | C8    | Meta    |
    And it is kept as the table "panel"
    And the table "synonyms" from "fixtures/annotator_agreement/synonyms.csv"
    And the table "cells" from "fixtures/annotator_agreement/cells.csv"
    And the rows are numbered in "bit"
    And it is kept as the table "numbered cells"
    And the table "calls"
    And the column "trace" is row_index + 1
    And the column "content" is unit_id
    And the column "status" is "ok"
    And the table has the contract
      | column | values          |
      | status | ok, unavailable |
    And it is kept as the table "replies"
    And for each "phase"
    When "calls" is computed as count()
    And over all rows
    And the table "replies"
    And only rows where phase == "warmup"
    And the first clause of each line of "response" is matched with the table "synonyms"
      | clause ends at | (:—   |
      | cells a line   | first |
    And it is kept as the table "warm-up readings"
    And the table "replies"
    And only rows where phase == "admission"
    And the first clause of each line of "response" is matched with the table "synonyms"
      | clause ends at | (:—   |
      | cells a line   | first |
    And it is kept as the table "admission readings"
    And the table "replies"
    And only rows where phase == "percell"
    And the column "said" is extract(lower(response), "^[^a-z0-9]*(yes|no)(?:$|[^a-z])") if status == "ok" else None
    And the column "marked" is said == "yes"
    And it is kept as the table "cell marks"
    And the table "replies"
    And only rows where phase in ("frame", "contrast")
    And the rows are numbered in "line"
    And the column "place" is line - min(line, by=coder)
    And the column "stratum" is "contrast" if phase == "contrast" else concat("S", floor(place / 8) + 1)
    And the column "in_subset" is phase == "frame" and place % 8 < 4
    And the first clause of each line of "response" is matched with the table "synonyms"
      | clause ends at | (:—   |
      | cells a line   | first |
    And it is summarised by "coder", "trace", "content", "stratum" and "in_subset"
      | vector | only(vector) |
    And it is kept as the table "frame readings"

  @description @source:2.3
  Scenario: D7 With the parser as registered, which reads list items only, no coder is admitted
    Given the table "replies"
    And only rows where phase in ("warmup", "admission")
    And the first clause of each line of "response" is matched with the table "synonyms"
      | clause ends at | (:—      |
      | list markers   | -, *, N. |
    And the column "read" is phase == "admission" and not missing(vector)
    And for each "coder"
    When "parseable" is computed as mean(not missing(vector), where=phase == "warmup")
    And "fewest_vectors" is computed as least(distinct(vector, where=read and frame == "neutral"), distinct(vector, where=read and frame == "failure"))
    And over all rows
    And "admitted_at_most" is computed as count(where=parseable >= 0.90 and fewest_vectors >= 3)

Feature: Simulated worlds for annotator agreement

  Background:
    Given a sample size of 24
    And the gate "G7" is assumed at other sizes

  Scenario: Every hypothesis holds
    Given a simulated corpus, whose labels follow the truth with probability 0.1
    And the tables "warm-up replies", "admission replies", "gate replies", "frame replies" and "cell replies" are collected
    And simulated coders reply
      | truth               | 0.98 |
      | truth in hard cells | 0.2  |
      | truth per cell      | 0.76 |
      | family              | 0.9  |

  Scenario: No hypothesis holds
    Given a simulated corpus, whose labels follow the truth with probability 1
    And the tables "warm-up replies", "admission replies", "gate replies", "frame replies" and "cell replies" are collected
    And simulated coders reply
      | truth          | 0.3        |
      | truth per cell | 0.9        |
      | family         | 0.9        |
      | alike          | C3, C4, C5 |

  Scenario: Agreement a little above the bar
    Alpha is about 0.45. Z1 reports the size that B1 needs here.

    Given a simulated corpus, whose labels follow the truth with probability 0.5
    And the tables "warm-up replies", "admission replies", "gate replies", "frame replies" and "cell replies" are collected
    And simulated coders reply
      | truth | 0.67 |

  Scenario: Five coders are swayed by the frame
    Given a simulated corpus, whose labels follow the truth with probability 0.5
    And the tables "warm-up replies", "admission replies", "gate replies", "frame replies" and "cell replies" are collected
    And simulated coders reply
      | truth  | 0.6                |
      | swayed | C1, C2, C3, C4, C5 |

  Scenario: A model is unavailable
    Given a simulated corpus, whose labels follow the truth with probability 0.1
    And the tables "warm-up replies", "admission replies", "gate replies", "frame replies" and "cell replies" are collected
    And simulated coders reply
      | truth       | 0.6 |
      | family      | 0.9 |
      | unavailable | C8  |

  Scenario: A coder is often unparseable
    Given a simulated corpus, whose labels follow the truth with probability 0.1
    And the tables "warm-up replies", "admission replies", "gate replies", "frame replies" and "cell replies" are collected
    And simulated coders reply
      | truth   | 0.8 |
      | garbled | 0.5 |

"""Statistics as pure functions: arrays in, Result out. Knows no Gherkin.

Modules say `import scipy` and reach `scipy.stats` through it, which delays a second of imports until first use.
"""

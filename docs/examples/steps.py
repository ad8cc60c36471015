import exante


@exante.given("an instrument that weighs each person")
def use_scales(clause):
    clause.use_episode(lambda episode: {"simulated_weight": 60 + int(episode.row["score"])})

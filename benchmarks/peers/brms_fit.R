# The default constant-rate model in brms, with its default sampler: brms_fit.R INPUT SEED OUTPUT.
suppressMessages(library(brms))
arguments <- commandArgs(trailingOnly = TRUE)
given <- jsonlite::fromJSON(arguments[1])

scans <- data.frame(
  y = given$log_reading,
  rounding = sqrt(given$rounding_variance),
  below = ifelse(seq_len(given$M) %in% given$censored, "left", "none"),
  t = given$time,
  treated = pmax(given$time, 0),
  id = factor(given$patient)
)
formula <- bf(
  y | cens(below) + se(rounding, sigma = TRUE) ~
    b + exp(v) * t + log1p_exp(f - (exp(u) + exp(v)) * treated) - log1p_exp(f),
  u + v + f + b ~ 1 + (1 | id),
  nu = 4,
  nl = TRUE
)
effects <- c("u", "v", "f", "b")
location <- given$mu_location
priors <- c(
  set_prior(sprintf("normal(%f, %f)", location[1:4], given$mu_scale[1:4]), nlpar = effects),
  set_prior(sprintf("normal(0, %f)", given$omega_scale), class = "sd", nlpar = effects),
  set_prior(sprintf("lognormal(%f, %f)", location[5], given$mu_scale[5]), class = "sigma")
)

compiled <- brm(formula, scans, student(), priors, backend = "cmdstanr", chains = 0, silent = 2)
set.seed(as.integer(arguments[2]))
# Random starts put a daily rate near 1, which overflows; start near the priors, as a user must.
start <- function() {
  means <- lapply(location[1:4] + runif(4, -1, 1), as.array)
  setNames(means, paste0("b_", effects))
}
seconds <- system.time(
  fit <- update(
    compiled, recompile = FALSE, chains = 4, cores = 4, iter = 2000, init = start,
    seed = as.integer(arguments[2]), refresh = 0, silent = 2
  )
)[["elapsed"]]

names <- c(paste0("b_", effects, "_Intercept"), "sigma", paste0("sd_id__", effects, "_Intercept"))
draws <- aperm(unclass(as_draws_array(fit, variable = names))[, , names], c(2, 1, 3))
draws[, , c(1, 2, 4)] <- exp(draws[, , c(1, 2, 4)])
draws[, , 3] <- plogis(draws[, , 3])
divergences <- sum(nuts_params(fit, pars = "divergent__")$Value)
jsonlite::write_json(
  list(draws = draws, divergences = divergences, seconds = seconds),
  arguments[3], auto_unbox = TRUE, digits = 10
)

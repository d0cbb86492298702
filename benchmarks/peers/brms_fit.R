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

# The program and data that brm() would run, given to cmdstanr directly. This spares brms its own
# conversion, which needs an rstan that conda-forge cannot load beside this CmdStan.
program <- stancode(formula, scans, student(), priors, backend = "cmdstanr")
model <- cmdstanr::cmdstan_model(cmdstanr::write_stan_file(program))
data <- unclass(standata(formula, scans, student(), priors))

seed <- as.integer(arguments[2])
set.seed(seed)
# Random starts put a daily rate near 1, which overflows; start near the priors, as a user must.
start <- function() setNames(lapply(location[1:4] + runif(4, -1, 1), as.array), paste0("b_", effects))
names <- c(paste0("b_", effects), "sigma", paste0("sd_", 1:4))
seconds <- system.time({
  fit <- model$sample(data, seed = seed, init = start, parallel_chains = 4, show_exceptions = FALSE)
  draws <- aperm(unclass(fit$draws(names)), c(2, 1, 3))
})[["elapsed"]]

draws[, , c(1, 2, 4)] <- exp(draws[, , c(1, 2, 4)])
draws[, , 3] <- plogis(draws[, , 3])
divergences <- sum(fit$diagnostic_summary(quiet = TRUE)$num_divergent)
jsonlite::write_json(
  list(draws = draws, divergences = divergences, seconds = seconds),
  arguments[3], auto_unbox = TRUE, digits = 10
)

# Rscript imputed.R > imputed.json: regularised iterative PCA of a table with gaps, by missMDA.
set.seed(1)
n <- 60
traits <- matrix(rnorm(n * 3), n)
X <- round(10 + (traits[, c(1, 1, 1, 2, 2, 3, 3)] + matrix(rnorm(n * 7, sd = 0.7), n)) %*% diag(1:7), 1)
X[, 3] <- 1 * (X[, 3] > 10) # two values, which every level of measurement quantifies alike
X[matrix(runif(n * 7) < 0.12, n)] <- NA
X[1:8, 2:7] <- NA # these stop after one question
X[1:8, 1] <- 7:14

solved <- function(p) {
  # missMDA multiplies the mean of the other eigenvalues by n / (n - 1 - p). This undoes that.
  completed <- missMDA::imputePCA(
    X, ncp = p, coeff.ridge = (n - 1 - p) / n, threshold = 1e-15, maxiter = 1e5
  )$completeObs
  pca <- FactoMineR::PCA(completed, ncp = p, graph = FALSE)
  list(eigenvalues = unname(pca$eig[1:p, 1]), loadings = unname(pca$var$coord), scores = unname(pca$ind$coord))
}
cat(jsonlite::toJSON(list(X = X, "2" = solved(2), "3" = solved(3)), digits = 10, na = "null"), "\n")

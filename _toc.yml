format: jb-book
root: book/index
parts:
  - caption: "Part I: Linear models for regression"
    numbered: true
    chapters:
      - file: book/01-least-squares
      - file: book/02-ridge-and-lasso
      - file: book/03-likelihood-and-prior
      - file: book/04-evidence-and-em
      - file: book/05-variational-bayes
      - file: book/06-relevance-vector-machines
  - caption: "Part II: Sparse Bayesian classification"
    numbered: true
    chapters:
      - file: book/10-laplace-ep-mcmc
      - file: book/12-sparsity-and-generalisation
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/claims
      - file: book/errata
      - file: book/data
      - file: book/reproduce
      - file: book/api
      - file: book/internals
      - file: book/bibliography

"""Blind separation of convolutive mixtures, with one demixing matrix for each STFT bin.

In bin f and frame t the microphones hold x(f, t), and the outputs are y(f, t) = W(f) x(f, t). A = W⁻¹ is the mixing
matrix. E[·] is the mean over the frames. W is known only up to the order and the scale of its rows, in every bin.

    method        the Separator
    fitting       runs the chosen algorithm on excerpts, once `microphones` has dropped the useless channels
    demixing      W and y, which every algorithm updates
    steering      AuxIVA, ILRMA and a sparse ICA, all by iterative source steering
    fd_ica        FastICA and the natural gradient in each bin, with Sawada's permutation solver
    clustering    the permutation solver of the default algorithm; `permutations` has what both solvers share
    blend         the default algorithm, which averages several runs
    filters       turn a recording into stems, which fixes the scale; and the post-filter
    directions    where the sources are
    fitted        the result of a fit, with its plots and remarks
"""

"""The terms that a report uses, explained for a reader who is new to them."""

OF_THE_REPORT = {
    "Confirmed, refuted": "The statement holds, or a case that meets its assumptions contradicts it. The rule that "
    "decides never reads what was expected.",
    "Inconclusive": "The measurement is too noisy, too small or too blunt to tell either way.",
    "Proved, disproved": "An identity, an exact expansion or interval arithmetic decides the claim. Each proof says "
    "what the machine checks and what is assumed. Its measurement tests that the numbers agree.",
    "Measured": "The verdict rests on the cases that were tried, which is evidence and not proof. A confirmation "
    "says how small a fault every one of its cases would have noticed.",
    "Result, gap, misprint": "How much a refutation matters. A main statement must change; a step fails but the "
    "result stands; or a sign, a factor or a symbol is wrong in one place.",
    "Reproduced": "An experiment came out as reported, with our choices where its source is silent. If it did not, "
    "that says nothing about the authors' own run.",
    "Whose": "Only a statement as its paper prints it counts for or against that paper. A corrected form is ours.",
    "Expected, surprise": "A claim may record the verdict that its author expects. Any other verdict "
    "is a surprise, and is marked.",
    "Reading": "One way to understand a statement that allows several. One reading that holds is enough, so "
    "the readings refute a statement only if all of them fail.",
    "Case": "One setting in which a claim is tried, such as one function on one manifold.",
    "Control": "A case that is wrong on purpose. The rule has to catch it, or the claim cannot be confirmed.",
    "Aside": "A case that is shown for comparison, and has no say in the verdict.",
    "Shipped code": "The estimators and solvers that come with beltrami. A claim that runs them can fail "
    "through a fault in them, as well as through one in the mathematics.",
    "Replicate": "One repeat of a measurement, on a fresh random sample. Intervals, written with ±, are 95%. "
    "Bands in the figures are one standard deviation of the replicates.",
    "Rate, slope": "An error that falls as a power of N, the number of points, is a straight line on "
    "logarithmic axes, and that power is its slope. At a slope of -0.5, four times the points halve the error.",
}

OF_THE_PAPERS = {
    "Manifold": "A smooth curve, surface or higher-dimensional shape on which the points lie. Its dimension "
    "is d, or m in Kim et al. S² is the unit sphere.",
    "Density": "How thickly the points are drawn at each place, written p. Cerviño et al. also draw them "
    "from λ.",
    "Gradient, Hessian, Laplacian": "The first derivatives ∇f of a function along the manifold, its second "
    "derivatives, and their trace Δf = div grad f.",
    "Point-cloud Laplacian": "An estimate of a Laplacian from the points alone. It compares the value at "
    "each point with those nearby, weighted by a Gaussian kernel. A point's degree is its total weight.",
    "Heat time, schedule": "The heat time t sets the kernel's width, which is about √t. A schedule says how "
    "t shrinks as N grows.",
    "Bias, spread": "The part of the error that would remain with infinitely many points at the same t, and "
    "the part that changes from one sample to the next.",
    "O(·)": "At most a constant times the quantity in brackets. A bound is sharp if some case attains it.",
    "Energy": "The integral of ‖∇f‖², which measures how rough f is.",
    "Lipschitz constant": "The steepest slope of a function anywhere on the manifold.",
    "Multipliers, dual ascent": "μ is the price on a loss above its allowance ε, and λ the price on steepness "
    "at each point. Dual ascent raises each price where its constraint is broken.",
    "Fill distance": "The radius of the largest gap between the points.",
    "Regulariser": "A penalty on roughness that is added to the loss when a function is learnt.",
}

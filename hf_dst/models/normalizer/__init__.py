"""The value normalisation of SAVN (Wang et al., 2020), which can follow any tracker."""

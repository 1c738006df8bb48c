"""The slot attention of SAVN (Wang et al., 2020). Its value normalisation is `normalizer`."""

"""LPCNet's 20 features (Valin and Skoglund, 2019): 18 cepstra, a period and a correlation."""

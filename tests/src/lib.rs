//! Tests of Myriad's contracts

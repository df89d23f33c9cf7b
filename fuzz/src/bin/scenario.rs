#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| fleetsim_fuzz::scenario(text));

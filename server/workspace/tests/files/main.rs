mod buffers;
mod ignore_rules;
mod paths;
#[cfg(target_os = "linux")]
mod unreported_writes;
#[cfg(unix)]
mod writes;

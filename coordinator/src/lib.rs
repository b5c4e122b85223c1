//! gRPC, the job store and the dashboard, around the scheduler.

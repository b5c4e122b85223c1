//! The cluster's messages, and the job client.

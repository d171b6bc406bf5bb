"""Tables, plots and pages from the records of finished runs, and pictures of detections."""

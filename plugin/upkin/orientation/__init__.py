"""From features to a verdict: which way is up, and how sure is that?"""

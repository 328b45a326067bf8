"""What each method found, as typed records with their scopes. The methods write them, and the decision reads them."""
